"""Each public function and class has an example in its docstring, and the example is right."""

import doctest
import inspect

import bkma
import bkma.torch
import numpy as np
import pytest

# `bkma.map` and `bkma.reduce` are public, though they are not in `__all__`.
NAMES = {
    bkma: [name for name in vars(bkma) if not name.startswith("_")],
    bkma.cpp: bkma.cpp.__all__,
    bkma.torch: bkma.torch.__all__,
}
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module, names in NAMES.items()
    for name in names
    if not inspect.ismodule(getattr(module, name))
}


@pytest.mark.parametrize("name", PUBLIC)
@pytest.mark.usefixtures("quick_compiles")
def test_the_example_runs(name):
    docstring = PUBLIC[name].__doc__ or ""
    test = doctest.DocTestParser().get_doctest(docstring, {"bkma": bkma, "np": np}, name, None, 0)
    assert test.examples, f"the docstring of {name} has no example"
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed
