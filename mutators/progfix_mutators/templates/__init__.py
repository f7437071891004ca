"""Edits as data, with one matcher and one filler of holes.

In the TOML files here, a table's name is the family, and its examples run as tests:

    [[traps]]
    before = ["$value.rstrip($cut)", "$value.strip($cut)"]
    after = "$value.removesuffix($cut)"
    why = "`strip` takes off any of those characters, not the suffix"
    example = ["name.rstrip('.txt')", "name.removesuffix('.txt')"]
    never = "s.rstrip()"

A name matches by what it resolves to, and an argument of a standard function by its parameter. Code that a
hole keeps stays byte for byte. Brackets and imports are added as needed. A hole that only `after` has is
filled.

    $statement                  any statement
    *$rest                      the other items of a call or a collection
    $name1, $function1          a variable, or an attribute of `self` or a module; the same, called
    $attribute1, $keyword1      the word after a dot; that before `=` in a call
    $text1, $number1, $code1    a string; a number; a compound expression
    $separator1                 a sign that parts the words or numbers of the test's texts
    any other                   any expression

These keys are optional:

    roles      where the code must stand, as habits.py names it
    kinds      by hole, the classes that the run may have seen there
    error      a regular expression for the message that calls for it; its named groups fill holes
    on         what to edit for that error: operand, its origin, key, nearby code, class, field, a
               handler that it got past, or the ending of a function that gave None
    gives      the class of the result, where that answers a missing attribute
    imports    the modules that `after` names, beyond the standard library's

benchmarks/templates.py counts how often each `before` matches ordinary code, so run it after adding one.
"""
