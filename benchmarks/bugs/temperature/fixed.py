offset = fahrenheit - 32
scaled = offset * 5
celsius = scaled / 9
kelvin = celsius + 273.15
