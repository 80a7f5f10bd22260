"""Expected failures outside the core. Each message names the cause in a line or two."""


class InputError(ValueError):
    """Bad usage or input. Nothing was changed."""


class StoreError(RuntimeError):
    """The store is locked, damaged, of another version, or cannot be written."""


class DamagedStore(StoreError):
    """A store's files are not as they were written."""


class StoppedError(RuntimeError):
    """The time limit came, or a request to stop, before there was anything to return."""


class ClusterError(RuntimeError):
    """Workers cannot be started or used."""


class HeadLost(ClusterError):
    """Ray's head has died or is out of reach. The run stops as on a signal, since a new cluster can continue it."""
