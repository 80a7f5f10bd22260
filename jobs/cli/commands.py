"""The `sprouts` command: its subcommands, and the exit status of each failure.

Each subcommand declares its options and makes one call to the API. The command files reach the API only as `jobs.NAME`
inside functions, so that a command loads only the modules that it uses.
"""

import logging

import click

from sprouts import jobs
from sprouts.cluster.common import crash_guard
from sprouts.jobs.cli import (
    campaign_commands,
    cluster_commands,
    game_commands,
    import_commands,
    network_commands,
    proof_commands,
    solving_commands,
)
from sprouts.jobs.cli.command_support import BAD_INPUT, FAILED, examples, exit_with, replace_closed_streams


@click.group(
    commands=[
        solving_commands.solve,
        solving_commands.resume,
        campaign_commands.status,
        campaign_commands.steer,
        solving_commands.query,
        solving_commands.moves,
        game_commands.play,
        game_commands.analyse,
        game_commands.draw,
        solving_commands.census,
        solving_commands.report,
        proof_commands.verify,
        proof_commands.certify,
        proof_commands.library,
        import_commands.export,
        import_commands.import_,
        import_commands.sources,
        network_commands.network,
        cluster_commands.db,
        cluster_commands.node,
        cluster_commands.template,
    ],
    epilog=examples("solve 12", "solve --help"),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="sprouts-solver")
def sprouts() -> None:
    """Solve the game of Sprouts and its variants."""


def main() -> None:
    replace_closed_streams()
    logging.basicConfig(format="sprouts: %(message)s")
    logging.getLogger("sprouts.library").setLevel(logging.INFO)
    crash_guard.install()
    try:
        sprouts(prog_name="sprouts")
    except jobs.InputError as error:
        exit_with(BAD_INPUT, str(error))
    except (jobs.StoreError, jobs.ClusterError, jobs.ConflictError, jobs.LimitError, jobs.ProofError, OSError) as error:
        exit_with(FAILED, str(error))
    except MemoryError:
        exit_with(FAILED, "out of memory: give a lower --memory")
