"""The `online-nn` command. Commands import the library when they run, so that help is instant."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from contextlib import suppress

import click

from online_nn.cli import animate, audit, catalog, plot, run, sweep, verify
from online_nn.cli.spelling import spell_out_signs
from online_nn.core.errors import InputError, RoundError


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which a newcomer needs them."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        from online_nn.compiled import on_compile
        from online_nn.core.stopping import as_ctrl_c, last_signal
        from online_nn.core.writing import protecting_inputs

        # Loading Numba makes some 100,000 lasting objects, which are not worth collecting.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        on_compile.append(
            lambda: click.echo(
                "Compiling a part of the fast search. It is kept for later runs.", err=True
            )
        )
        spell_out_signs()
        try:
            with as_ctrl_c(), protecting_inputs():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError, MemoryError) as error:
            click.echo(
                f"Error: {str(error) or 'There is not enough memory. Use fewer rows.'}", err=True
            )
            ctx.exit(2)
        except RoundError as error:
            import traceback

            traceback.print_exception(error.__cause__)
            click.echo(f"Error: {error}", err=True)
            ctx.exit(1)
        except KeyboardInterrupt:
            with suppress(OSError):  # The terminal may be gone.
                click.echo("Interrupted.", err=True)
                sys.stdout.flush()
            # Without waiting for a thread that is inside a kernel.
            os._exit(128 + last_signal())


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="online-nn")
def main() -> None:
    """An exact, fast simulator for online nearest-neighbor learning.

    Points come one at a time. The learner guesses each label from the nearest points that it has
    seen, and is then told the truth. Do its mistakes die out?

    Start with: online-nn run iid-threshold
    """


for _module in (run, catalog, animate, plot, audit, sweep, verify):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            main.add_command(_command)
