"""The ready-made system that `adaflow filter` was asked for."""

from argparse import Namespace
from typing import Any

from adaflow.cli.parsing import block_base, block_of, pairs_of, value_of
from adaflow.describe.block import Block
from adaflow.describe.fields import REQUIRED
from adaflow.describe.roles import Adaptor
from adaflow.errors import ParameterError, WiringError, suggest
from adaflow.files.signals import Signal
from adaflow.reference import find_block, kinds_of
from adaflow.systems.system import System

_SHORTHANDS = ("taps", "adaptor", "criterion", "step_size")


def systems() -> dict[str, type[Block]]:
    """Those that can filter a stream."""
    return kinds_of(System)


def find_system(arguments: Namespace) -> type[Block]:
    """NoiseCanceller, unless a system is named. A rule, or a setting of one, means the textbook filter."""
    kind = find_block(arguments.system or "NoiseCanceller", System)
    named = {address.partition(".")[0] for address in _settings(arguments)}
    if not arguments.system and (named & {"adaptor", "criterion", "step_size"} or named - kind.fields.keys()):
        kind = find_block("AdaptiveFilter", System)
    return kind


def is_receiver(kind: type[Block]) -> bool:
    """Whether it gives a value for each symbol, and trains on as many symbols as are known."""
    return "samples_per_symbol" in kind.fields


def system_for(kind: type[Block], arguments: Namespace, signals: dict[str, Signal]) -> Any:
    """Its `rate`, if it has one, is the files' unless it is set."""
    rate = signals["input"].rate
    settings = ({"rate": str(rate)} if rate and "rate" in kind.fields else {}) | _settings(arguments)
    for name, field in kind.fields.items():
        if field.default is None and settings.get(name) == "auto":  # what is left out, the system finds for itself
            del settings[name]
        if field.default is REQUIRED and name not in settings:
            flag = f"--{name}" if name in (*_SHORTHANDS, "rate") else f"--set {name}=..."
            raise ParameterError(f"{kind.__name__} needs {flag}. See `adaflow blocks {kind.__name__}`.")
    settings = _implied_adaptor(kind, settings) | settings
    system = block_of(kind, {_address(kind, name, settings): text for name, text in settings.items()})
    _check_ports(system, "desired" in signals)
    return system


def _settings(arguments: Namespace) -> dict[str, str]:
    short = {name: text for name in _SHORTHANDS if (text := getattr(arguments, name))}
    return short | pairs_of(arguments.set, "--set", "step_size=0.1")


def _implied_adaptor(kind: type[Block], settings: dict[str, str]) -> dict[str, str]:
    """A rule's argument with no rule named means the system's usual rule, or else NLMS or RLS, whichever takes it."""
    own = {name: text for name, text in settings.items() if name in kind.fields}
    others = {name.removeprefix("adaptor.") for name in settings.keys() - own.keys()}
    if not others or "adaptor" in own or "adaptor" not in kind.fields or kind.fields["adaptor"].default:
        return {}
    system: Any = block_of(kind, own)
    usual = [type(block) for block in system.board.leaves().values() if isinstance(block, Adaptor)]
    rules = [*usual[:1], find_block("NLMSAdaptor"), find_block("RLSAdaptor")]
    return next(({"adaptor": rule.__name__} for rule in rules if others & rule.fields.keys()), {})


def _check_ports(system: Any, has_desired: bool) -> None:
    title, criterion = type(system).__name__, system.values.get("criterion")
    try:
        takes_desired = "desired" in system.parts
    except WiringError:
        if not criterion or "desired" in criterion.input_ports:
            raise
        raise ParameterError(
            f"{type(criterion).__name__} is blind, and {title} learns from a desired signal. "
            "See --system blind-equalizer, or put it on a board for `adaflow run`."
        ) from None
    if takes_desired and not has_desired:
        raise ParameterError(f"{title} needs a desired signal. Give --desired, or --desired-columns.")
    if has_desired and not takes_desired:
        raise ParameterError(f"{title} takes one signal. Give --input alone.")


def _address(kind: type[Block], name: str, settings: dict[str, str]) -> str:
    """A bare name that is not the system's own belongs to the one block in it that has such an argument."""
    if name.partition(".")[0] in kind.fields:
        return name
    inner = {
        key: find_block(settings[key], base) if value_of(settings.get(key, "none")) else type(field.default)
        for key, field in kind.fields.items()
        if (base := block_base(field))
    }
    known = [f"{key}.{argument}" for key, block in inner.items() for argument in getattr(block, "fields", ())]
    matches = [address for address in known if address.endswith(f".{name}")]
    if len(matches) > 1:
        raise ParameterError(f'"{name}" may mean {" or ".join(matches)}. Write it in full with --set.')
    if not matches:
        raise ParameterError(f'{kind.__name__} has no argument "{name}" here. {suggest(name, [*kind.fields, *known])}')
    return matches[0]
