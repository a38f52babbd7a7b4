"""A Griffe extension: the reference shows an option's default, not the call that declares it."""

import griffe


class Defaults(griffe.Extension):
    def on_attribute_instance(self, *, attr, **_):
        if isinstance(attr.value, griffe.ExprCall) and str(attr.value.function) == "_option":
            attr.value = attr.value.arguments[0]
