"""Code is read only from where no other user could have put it."""

import grp
import os
import pwd

import pytest

from ncdcli.core.jit import trusted_files

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs to give a file away")
FILE, FOLDER, PARENT = "parent/folder/file", "parent/folder", "parent"


@pytest.fixture
def is_read(tmp_path):
    before = os.umask(0)
    trusted_files.make_folder(tmp_path / FOLDER)
    trusted_files.write(tmp_path / FILE, b"code")
    os.umask(before)

    def is_read(path=FILE):
        try:
            return trusted_files.read(tmp_path / path) == b"code"
        except PermissionError:
            return False

    assert is_read()
    return is_read


@pytest.mark.parametrize(
    ("path", "mode", "is_trusted"),
    [
        (FILE, 0o444, True),
        (FILE, 0o664, False),
        (FILE, 0o646, False),
        (FOLDER, 0o775, False),
        (FOLDER, 0o1777, False),
        (PARENT, 0o757, False),
        (PARENT, 0o1777, True),
    ],
)
def test_permissions(tmp_path, is_read, path, mode, is_trusted):
    (tmp_path / path).chmod(mode)
    assert is_read() == is_trusted


@pytest.mark.parametrize(
    ("name", "members", "is_trusted"),
    [(None, [], True), (None, ["guest"], False), ("staff", [], False)],
)
def test_a_parent_may_be_open_only_to_a_private_group(
    tmp_path, is_read, monkeypatch, name, members, is_trusted
):
    name = name or pwd.getpwuid(os.geteuid()).pw_name
    monkeypatch.setattr(grp, "getgrgid", lambda gid: grp.struct_group((name, "", gid, members)))
    (tmp_path / PARENT).chmod(0o775)
    assert is_read() == is_trusted


def test_a_link_is_judged_by_where_it_leads(tmp_path, is_read):
    (tmp_path / "link").symlink_to(FOLDER)
    assert is_read("link/file")
    (tmp_path / PARENT).chmod(0o777)
    assert not is_read("link/file")


@as_root
@pytest.mark.parametrize("path", [FILE, FOLDER, PARENT])
def test_the_owner_is_the_user_or_root(tmp_path, is_read, monkeypatch, path):
    os.chown(tmp_path / path, 1234, 1234)
    assert not is_read()
    monkeypatch.setattr(os, "geteuid", lambda: 1234)
    assert is_read()
