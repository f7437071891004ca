class Ledger:
    def __init__(self, balance):
        self.balance = balance
        self.refused = 0

    def withdraw(self, amount):
        if amount >= self.balance:
            self.refused += 1
        else:
            self.balance -= amount
        return self

    def state(self):
        return self.balance, self.refused
