"""Opens a home's store, taking over the Node connector's state the first time."""

from exf_weixin.base.home import Home
from exf_weixin.base.presence import daemon_runs
from exf_weixin.store import Store
from exf_weixin.store.meta import NODE_IMPORTED_AT


def open_store(home: Home, *, create: bool = True) -> Store:
    """Without `create`, a home that holds nothing yet is left untouched."""
    inherited = home.node_state.exists()
    if not (create or inherited or home.database.exists()):
        return Store.empty()
    home.create()
    store = Store.open(home.database, upgrade=not daemon_runs(home))
    try:
        if inherited and not store.meta.get(NODE_IMPORTED_AT):
            from exf_weixin.admin.node import import_state

            import_state(home, store)
    except BaseException:
        store.close()
        raise
    return store
