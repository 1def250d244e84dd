"""Distinguishes the class id in a label such as `0 person` from the quantity in `0 stars`."""


def strip_class_ids(lines: "list[str]") -> "list[str]":
    """Return the names without their class ids, or `lines` if they do not start with class ids.

    Each line must start with its own index. With punctuation (`0: name`, `0. name`, `0, name`) the
    index is always a class id. Without it, it is one unless the lines read as quantities.
    """
    names, has_punctuation = [], True
    for class_id, line in enumerate(lines):
        prefix, name = (line.split(None, 1) + ["", ""])[:2]
        if prefix.rstrip(":.,") != str(class_id) or not (name or prefix.endswith(":")):
            return lines
        has_punctuation = has_punctuation and not prefix.isdigit()
        names.append(name)
    return names if has_punctuation or not _are_counted_nouns(names) else lines


def _are_counted_nouns(names: "list[str]") -> bool:
    """Whether the names that follow 0, 1, 2... are English nouns that those numbers count.

    A false positive only leaves the ids in the labels; a false negative changes their meaning.
    """
    if len(names) == 1:  # `0 defects` is plural; `0 bus` and `0 glass` are not.
        return names[0].endswith("s") and names[0][-2:] not in ("us", "ss")
    if len(set(names)) < len(names):  # `0 mm`, `1 mm`: only the numbers distinguish them.
        return True
    singular = names[1]  # `1 star`, between `0 stars` and `2 stars`.
    plurals = (singular + "s", singular + "es", singular[:-1] + "ies")
    return any(name in plurals for name in names[:3])
