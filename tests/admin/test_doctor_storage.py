import os
import stat

from exf_weixin.admin import doctor
from exf_weixin.admin.storage import open_store
from exf_weixin.base.home import Home


def test_a_read_only_database_fails_the_check(tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    open_store(home).close()
    assert doctor._storage(home).ok
    home.database.chmod(0o400)
    monkeypatch.setattr(os, "access", lambda path, _: bool(path.stat().st_mode & stat.S_IWUSR))  # root may write anyway
    check = doctor._storage(home)
    assert not check.ok and str(home.database) in check.detail
