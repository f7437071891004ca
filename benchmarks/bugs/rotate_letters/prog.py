def rotate_letters(text, shift):
    rotated = ""
    for letter in text:
        if letter.islower():
            letter = chr((ord(letter) - ord("a") + shift) % 25 + ord("a"))
        elif letter.isupper():
            letter = chr((ord(letter) - ord("A") - shift) % 26 + ord("A"))
        rotated += letter
    return rotated
