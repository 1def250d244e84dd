"""Read-only constructor options, for `Tracker` and the classes that use its tracks."""


def create_read_only_property(name: str) -> property:
    """Return a property that reads the attribute `_<name>`, and raises when it is assigned.

    Without a setter, MicroPython would report that the attribute does not exist.
    """

    def get_value(instance: object) -> object:
        return getattr(instance, "_" + name)

    def reject_value(instance: object, value: object) -> None:
        raise AttributeError(f"{name} is read-only: create a new {type(instance).__name__}")

    return property(get_value, reject_value)
