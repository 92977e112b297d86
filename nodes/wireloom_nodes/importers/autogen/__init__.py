def translate(data, name):
    return None
