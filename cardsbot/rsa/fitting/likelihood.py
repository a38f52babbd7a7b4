"""A model joined to responses: the likelihood of its parameters.

The independent **units** of the data are the participants or, where the data name none, the single
responses. With classes c of participants, of weight w (see `parameters`),

    log L = Σ_units log Σ_c w_c Π_(the unit's responses) Pr(response | the parameters of class c)

Most models have one class. The same code runs as plain Python or, after `compile`, as JAX's.
"""

import inspect
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.rsa import core
from cardsbot.rsa.fitting.parameters import Parameters, Prior
from cardsbot.rsa.fitting.responses import Link, Responses, Table
from cardsbot.rsa.tracing import is_tracing, jax_function, lift, map_rows, sum_by

Model = Callable[..., Any]
Data = Responses | Mapping[str, Responses]
"""One set of responses, or several by name, for a model that returns tables by the same names."""

BATCH = 16
"""Points in one call of the compiled model."""
_CALLS_BEFORE_COMPILING = 4000
"""So many plain calls of a small model take about as long as compiling it."""


class Likelihood:
    """The log likelihood at any point, and what goes into it.

    Args:
        model, data, priors: As for `maximum_likelihood`.

    Attributes:
        parts: Each set of responses, matched to its table. A lone set has the name "".
        parameters: The model's, and then those of the parts' links.
        counts: How many responses each item stands for, through all the parts.
        people: The participants' labels. They are the first units.
        repeats: How many times each unit counts: 1 for a participant, or else an item's count.
        compiled: Whether the model runs as compiled code; None until that is tried.

    Raises:
        InputError: The parameters do not suit the model, or its table the responses.
    """

    def __init__(self, model: Model, data: Data, priors: Mapping[str, Prior] | None) -> None:
        self._lone = isinstance(data, Responses)
        self.parts = {"": data} if isinstance(data, Responses) else _several(data)
        self._model, self._own = model, _checked(model, {} if priors is None else priors)
        everything = dict(self._own)
        self._links: dict[str, dict[str, str]] = {}
        for part, responses in self.parts.items():
            self._links[part] = {name: f"{part} {name}".strip() for name in responses.priors}
            for name, full in self._links[part].items():
                if full in everything:
                    raise InputError(f"the responses have their own {full!r}; rename the model's")
                everything[full] = responses.priors[name]
        self.parameters = parameters = Parameters(everything)
        self.compiled: bool | None = None
        self._calls, self._functions = 0, dict[tuple[str, ...], Any]()

        self.middle = parameters.at(np.zeros(len(parameters.free)))
        values = parameters.named(self.middle) | parameters.cases[0]
        tables = self._tables(values | parameters.components(values)[0][0])
        self._axes = {part: table.axes for part, table in tables.items()}
        self.parts = {part: each.matched(tables[part]) for part, each in self.parts.items()}
        self.counts = np.concatenate([each.counts for each in self.parts.values()])
        self._find_units()
        if parameters.varying and not self.people:
            raise InputError(
                "a parameter varies by participant, so name the column of participants"
            )

    def _find_units(self) -> None:
        """Entry k says that unit `_unit[k]` gave item `_item[k]`, `_times[k]` times."""
        parts = list(self.parts.values())
        self.people = list(dict.fromkeys(person for part in parts for person, _ in part.people))
        units = {person: unit for unit, person in enumerate(self.people)}
        entries, repeats, first = [], [1.0] * len(units), 0
        for part in parts:
            entries += [(units[who], first + item, n) for (who, item), n in part.people.items()]
            if not part.people:
                entries += [(len(repeats) + i, first + i, 1) for i in range(len(part.items))]
                repeats += part.counts.tolist()
            first += len(part.items)
        self._unit, self._item, self._times = map(np.array, zip(*entries, strict=True))
        self.repeats = np.array(repeats)

    @property
    def size(self) -> int:
        """The number of free parameters. A mixture's last share follows from the others."""
        parameters = self.parameters
        return len(parameters.free) - len(parameters.mixtures) + len(parameters.discrete)

    @property
    def is_clustered(self) -> bool:
        """Whether there are several participants, and some gave more than one response."""
        return len(self.people) > 1 and self.counts.sum() > self.repeats.sum() + 1e-9

    def item_counts(self, repeats: np.ndarray) -> np.ndarray:
        """The count of each item, if each unit counted so many times."""
        return np.bincount(self._item, repeats[self._unit] * self._times, len(self.counts))

    def _tables(self, values: Mapping[str, Any]) -> dict[str, Table]:
        own = {name: values[name] for name in self._own}
        try:
            result = self._model(**own)
        except InputError as error:
            raise InputError(f"{_with(own)}{error}") from None
        if self._lone:
            result = {"": result}
        elif not (isinstance(result, Mapping) and result.keys() >= self.parts.keys()):
            raise InputError(f"the model must return a dict of tables for {', '.join(self.parts)}")
        return {part: each.as_table(result[part]) for part, each in self.parts.items()}

    def _one_class(self, values: Mapping[str, Any]) -> tuple[Any, ...]:
        """The predictions for all cells, the links' values, and each item's log likelihood."""
        self._calls += 1
        predictions, links, logs = [], list[Any](), []
        for part, table in self._tables(values).items():
            responses, axes = self.parts[part], self._axes[part]
            if not all(a.equals(b) for a, b in zip(table.axes, axes, strict=True)):
                table = table.reindex(**dict(zip(("index", "columns"), axes, strict=False)))
            predictions.append(lift(table.to_numpy().ravel()[responses.cells]))
            if not is_tracing() and (fault := responses.fault(predictions[-1])):
                own = {name: values[name] for name in self._own}
                raise InputError(f"{_with(own)}the model's {f'{part} table'.strip()} {fault}")
            link = {name: values[full] for name, full in self._links[part].items()}
            links += link.values()
            with np.errstate(over="ignore"):
                logs.append(responses.log_likelihood(predictions[-1], link))
        return np.concatenate(predictions), lift(links), np.concatenate(logs)

    def _one_case(self, values: Mapping[str, Any]) -> dict[str, Any]:
        parameters, classes, weights = self.parameters, [], []
        for members, share in parameters.components(values):

            def at_node(row: np.ndarray, members: dict[str, Any] = members) -> tuple[Any, ...]:
                own = dict(zip(parameters.varying, row, strict=True))
                predicted, links, logs = self._one_class({**values, **members, **own})
                units = sum_by(self._unit, logs[self._item] * self._times, len(self.repeats))
                return predicted, links, logs, units

            classes.append(map_rows(at_node, parameters.at_nodes(values)))
            weights.append(core.log(share) + parameters.node_logs)
        predicted, links, items, joint = map(np.concatenate, zip(*classes, strict=True))
        joint = joint + (logs := np.concatenate(weights))[:, None]
        units = core.total(joint, 0) if len(joint) > 1 else joint[0]
        found = {"weights": logs, "predicted": predicted, "links": links, "items": items}
        return found | {"joint": joint, "units": units, "total": np.sum(units * self.repeats)}

    def evaluate(self, point: np.ndarray, names: tuple[str, ...] = ("total",)) -> tuple[Any, ...]:
        """Some results at one point, each with a first axis for the cases.

        Args:
            point: The free parameters' values, which may be traced.
            names: From `total`, the log likelihood; `units`, that of each unit; `weights`, each
                class's log weight; `joint`, `[class, unit]` log probabilities; and for each class
                the `predicted` cells, the values of the `links`, and the logs of the `items`.
        """
        values = self.parameters.named(point)
        cases = [self._one_case(values | case) for case in self.parameters.cases]
        if not is_tracing() and any(np.isnan(case["total"]) for case in cases):
            raise InputError(f"{_with(values)}the likelihood is undefined")
        return tuple(np.stack([case[name] for case in cases]) for name in names)

    def many(self, points: np.ndarray, *names: str) -> Iterator[tuple[np.ndarray, ...]]:
        """`evaluate` at each point, by compiled code if there is any."""
        if self._calls > _CALLS_BEFORE_COMPILING:
            self.compile()
        if not self.compiled:
            yield from (self.evaluate(point, names) for point in points)
            return
        for start in range(0, len(points), BATCH):
            yield from zip(*self._run(points[start : start + BATCH], names), strict=True)

    def totals(self, points: np.ndarray) -> np.ndarray:
        """`[point, case]` is the log likelihood."""
        if not self.compiled:
            return np.array([total for (total,) in self.many(points, "total")])
        if len(points) > BATCH:
            starts = range(0, len(points), BATCH)
            return np.concatenate([self.totals(points[at : at + BATCH]) for at in starts])
        (totals,) = self._run(points, ("total",))
        if math.isnan(totals.sum()):  # Plain Python names the fault.
            return np.array([self.evaluate(point)[0] for point in points])
        return totals

    def _run(self, points: np.ndarray, names: tuple[str, ...]) -> list[np.ndarray]:
        import jax

        if names not in self._functions:
            function = jax_function(lambda point: self.evaluate(point, names))
            self._functions[names] = jax.jit(jax.vmap(function))
        # Each new shape is compiled anew, so a short batch is padded.
        padded = points if len(points) in (1, BATCH) else np.resize(points, (BATCH, len(points[0])))
        with jax.enable_x64():
            return [np.asarray(each)[: len(points)] for each in self._functions[names](padded)]

    def compile(self) -> bool:
        """Compile the model, if it can be traced and then agrees with itself across the prior."""
        if self.compiled is None:
            self.compiled = False
            scores = np.random.default_rng(0).normal(size=(5, len(self.middle)))
            points = self.parameters.at(np.vstack([scores, 0 * scores[:2] + [[-2.5], [2.5]]]))
            plain = [self.evaluate(point)[0] for point in points]
            try:
                with warnings.catch_warnings(action="ignore"):
                    (totals,) = self._run(points, ("total",))
                self.compiled = bool(np.allclose(totals, plain, rtol=1e-9))
            except Exception:  # A user's function may fail in any way on placeholders.
                pass
        return self.compiled

    def verify(self, points: np.ndarray) -> None:
        """Run the model's checks at some points of a result, since compiled code has none.

        At the first point, also refuse a quadrature whose nodes are too far apart to resolve a
        typical participant. With at most 0.8 of the weight on one node, its error is about 1%.
        """
        if self.parameters.varying:
            joint = self.evaluate(points[0], ("joint",))[0][..., : len(self.people)]
            weights = np.exp(core.normalise(joint, (0, 1)))
            weights = weights.reshape(-1, len(self.parameters.nodes), len(self.people)).sum(axis=0)
            for name, nodes in zip(self.parameters.varying, self.parameters.nodes.T, strict=True):
                if ((np.unique(nodes)[:, None] == nodes) @ weights).max(axis=0).mean() > 0.8:
                    raise InputError(
                        f"each participant's responses fix {name} too sharply to integrate over; "
                        "let fewer parameters vary, or fit each participant alone"
                    )
        if self.compiled:
            plain = [self.evaluate(point)[0] for point in points]
            if not np.allclose(self.totals(points), plain, rtol=1e-7):
                raise InputError("the model gives other values when compiled; is it deterministic?")

    def by_part(self, predicted: Any, links: Any) -> Iterator[tuple[Responses, np.ndarray, Link]]:
        """Split one class's `predicted` and `links` among the parts."""
        values, first = iter(links), 0
        for part in self.parts.values():
            link = {name: next(values) for name in part.priors}
            yield part, predicted[first : (first := first + len(part.cells))], link

    def impossible(self, point: np.ndarray) -> InputError:
        """The error for a model that rules out the data wherever it was tried, as at `point`."""
        items = [(each, item) for each in self.parts.values() for item in range(len(each.items))]
        responses, item = items[self.evaluate(point, ("items",))[0].max(axis=(0, 1)).argmin()]
        advice = "let the lapse be above 0, or " if "lapse" in responses.priors else ""
        return InputError(
            f"the model gives no chance to the response with {responses.describe(item)}, at any "
            f"value tried; {advice}change the model"
        )

    def same_data(self, other: "Likelihood") -> bool:
        """Whether both explain the very same responses, from the same participants."""
        mine, theirs = (
            [(type(part), part.items, part.people) for part in each.parts.values()]
            for each in (self, other)
        )
        return (mine, self.people) == (theirs, other.people) and np.array_equal(
            self.counts, other.counts
        )


def _several(data: Any) -> dict[str, Responses]:
    if isinstance(data, Mapping) and data and all(isinstance(x, Responses) for x in data.values()):
        return {name: data[name] for name in sorted(data)}
    raise InputError("the responses must be Choices, Ratings or Sliders, or a dict of those")


def _checked(model: Model, priors: Mapping[str, Prior]) -> dict[str, Prior]:
    if not callable(model):
        raise InputError("the model must be a function from its parameters to a table")
    if not isinstance(priors, Mapping):
        raise InputError('the parameters must be a dict, such as {"alpha": (0, 10)}')
    try:
        inspect.signature(model).bind(**priors)
    except TypeError as error:
        raise InputError(f"the parameters do not suit the model: {error}") from None
    return dict(priors)


def _with(values: Mapping[str, Any]) -> str:
    shown = ", ".join(
        f"{n} = {v:g}" if isinstance(v, float) else f"{n} = {v}" for n, v in values.items()
    )
    return f"with {shown}: " if values else ""
