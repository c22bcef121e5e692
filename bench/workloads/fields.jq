select(startswith("#def")) | {size: length, words: (split(" ") | length)}
