offset = fahrenheit - 32
scaled = fahrenheit * 5
celsius = scaled / 9
kelvin = celsius + 273.15
