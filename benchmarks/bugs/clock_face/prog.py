def clock_face(seconds):
    hours = seconds // 3600
    rest = seconds % 3600
    minutes = rest % 60
    left = rest % 60
    return f"{hours}:{minutes:02}:{left:02}"
