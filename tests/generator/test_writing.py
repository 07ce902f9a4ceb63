"""A write leaves the old folder or the new one, and touches nothing else."""

import json
import multiprocessing
import os
import signal
import time
from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest
from filelock import FileLock

import aesgen
from aesgen import AesgenError
from aesgen.circuit import saving
from aesgen.errors import AesgenWarning
from aesgen.manifest import Manifest, digest
from tests.verify.commands import run


@pytest.fixture(scope="module")
def small():
    return aesgen.generate(order=0, encrypt_only=True, modes="none")


@pytest.fixture(scope="module")
def other():
    return aesgen.generate(order=0, encrypt_only=True, modes="none", prefix="other")


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes().decode()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".gitattributes"
    }


def test_an_earlier_output_is_replaced_and_other_files_stay(tmp_path, small, other):
    small.write(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    other.write(tmp_path)
    assert contents(tmp_path) == {**other.files, "notes.txt": "mine"}


@pytest.mark.parametrize(
    ("name", "message"),
    [("aesgen.c", "was edited"), ("other.h", "was not written by aesgen"), ("aesgen.json", "is damaged")],
)
def test_the_users_work_is_only_lost_by_force(tmp_path, small, other, name, message):
    small.write(tmp_path)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(AesgenError, match=f"{name} {message}.*--force"):
        other.write(tmp_path)
    assert contents(tmp_path) == before
    other.write(tmp_path, force=True)
    assert contents(tmp_path).items() >= other.files.items()


@pytest.mark.parametrize("failing", range(0, 14, 3))
def test_a_failure_half_way_changes_nothing(tmp_path, monkeypatch, small, other, failing):
    small.write(tmp_path)
    moves, move = iter(range(100)), os.replace

    def flaky(source, to):
        if next(moves) == failing:
            raise OSError(28, "No space left on device")
        move(source, to)

    monkeypatch.setattr(os, "replace", flaky)
    with pytest.raises(AesgenError, match=r"No space left on device\. Nothing was changed"):
        other.write(tmp_path)
    assert contents(tmp_path) == small.files
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted([".gitattributes", *small.files])


def test_a_file_in_the_way_of_the_folder(tmp_path, small):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(AesgenError, match="cannot write to"):
        small.write(tmp_path / "file" / "out")
    assert contents(tmp_path) == {"file": "mine"}


def test_a_manifest_cannot_name_a_file_outside_its_folder(tmp_path, small):
    small.write(tmp_path / "out")
    manifest = json.loads(small.files["aesgen.json"])
    manifest["files"]["../victim"] = "0"
    (tmp_path / "out" / "aesgen.json").write_text(json.dumps(manifest))
    (tmp_path / "victim").write_text("mine")
    small.write(tmp_path / "out", force=True)
    assert (tmp_path / "victim").read_text() == "mine"


def started(library, folder, before_move):
    """Writes in another process, which calls `before_move` with the number of each move."""

    def write():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job would ignore it
        moves, move = count(), os.replace
        os.replace = lambda *paths: (before_move(next(moves)), move(*paths))
        library.write(folder)

    process = multiprocessing.get_context("fork").Process(target=write)
    process.start()
    return process


def signalled(library, folder, number, at):
    """Whether the write got as far as that move."""
    process = started(library, folder, lambda move: move == at and signal.raise_signal(number))
    process.join()
    return process.exitcode != 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_for_the_new_folder(tmp_path, small, other, number):
    small.write(tmp_path)
    assert signalled(other, tmp_path, number, at=7)
    assert contents(tmp_path) == other.files


def test_a_signal_as_the_lock_is_taken_leaves_no_lock(tmp_path, monkeypatch, small):
    acquire = FileLock.acquire
    monkeypatch.setattr(
        FileLock, "acquire", lambda lock: (acquire(lock), signal.raise_signal(signal.SIGTERM))
    )
    assert signalled(small, tmp_path, signal.SIGTERM, at=None)
    assert contents(tmp_path) == small.files


def test_a_signal_ends_the_wait_for_another_writer(tmp_path, small, other):
    first = started(small, tmp_path, lambda _: time.sleep(60))
    while not (tmp_path / ".aesgen-writing").exists():
        time.sleep(0.01)
    second = started(other, tmp_path, lambda _: None)
    time.sleep(0.2)
    second.terminate()
    second.join(10)
    first.kill()
    assert second.exitcode == -signal.SIGTERM


def test_after_any_kill_the_options_remain_and_the_next_write_mends_the_folder(tmp_path, small, other):
    small.write(tmp_path)
    for at in count():
        if not signalled(other, tmp_path, signal.SIGKILL, at):
            break
        signalled(other, tmp_path, signal.SIGKILL, at=1)  # while it mends
        assert Manifest.read(tmp_path).options == small.manifest.options
        with pytest.warns(AesgenWarning, match="cut short"):
            small.write(tmp_path)
        assert contents(tmp_path) == small.files
    assert at > 2 * len(other.files)


def test_the_commands_say_that_a_write_was_cut_short(tmp_path, small, other, monkeypatch, capsys):
    small.write(tmp_path)
    signalled(other, tmp_path, signal.SIGKILL, at=7)
    assert "cut short" in run(monkeypatch, capsys, "check", tmp_path)[1]
    status, _, error = run(monkeypatch, capsys, "generate", "--from", tmp_path)
    assert (status, contents(tmp_path)) == (0, small.files) and "cut short" in error


def test_an_edit_after_a_kill_is_not_lost(tmp_path, small, other):
    small.write(tmp_path)
    signalled(other, tmp_path, signal.SIGKILL, at=7)
    (tmp_path / "aesgen.h").write_text("mine")
    with pytest.raises(AesgenError, match=r"aesgen\.h is in the way"):
        small.write(tmp_path)
    assert (tmp_path / "aesgen.h").read_text() == "mine"


def test_writers_take_turns(tmp_path, small, other):
    writers = [started(each, tmp_path, lambda _: time.sleep(0.005)) for each in (small, other) * 2]
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 4
    assert contents(tmp_path) in (small.files, other.files)


def test_no_symbolic_link_leads_a_write_out_of_the_folder(tmp_path, small):
    out, outside = tmp_path / "out", tmp_path / "outside"
    small.write(out)
    outside.mkdir()
    (outside / "notes.txt").write_text("mine")
    manifest = json.loads(small.files["aesgen.json"])
    manifest["files"]["link/notes.txt"] = digest(b"mine")
    (out / "aesgen.json").write_text(json.dumps(manifest))
    for link in ("link", "example"):
        (out / link).symlink_to(outside)
    small.write(out, force=True)
    with pytest.raises(AesgenError, match=r"symbolic link leads .*example"):
        aesgen.compile("affine", with_="cmake").write(out, force=True)
    assert contents(out) == small.files
    (out / ".aesgen-writing").symlink_to(outside)
    with pytest.raises(AesgenError, match="cannot write"):
        small.write(out)
    assert contents(outside) == {"notes.txt": "mine"}


def test_a_checkout_with_crlf_is_written_again(tmp_path, small, other):
    small.write(tmp_path)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    aesgen.generate(from_=tmp_path).write(tmp_path)
    assert contents(tmp_path) == small.files
    other.write(tmp_path)
    attributes = tmp_path / ".gitattributes"
    assert set(attributes.read_text().splitlines()[1:]) == {f"/{name} -text" for name in other.files}
    attributes.write_text("mine")
    small.write(tmp_path, force=True)
    assert attributes.read_text() == "mine"


def test_a_first_write_that_fails_leaves_no_folder(tmp_path, monkeypatch, small):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(AesgenError, match="Nothing was changed"):
        small.write(tmp_path / "new" / "out")
    assert os.listdir(tmp_path) == []


def test_an_empty_folder_behind_a_link_stays(tmp_path, small):
    (tmp_path / "outside" / "empty").mkdir(parents=True)
    small.write(tmp_path / "out")
    (tmp_path / "out" / "link").symlink_to(tmp_path / "outside")
    with pytest.raises(AesgenError, match="symbolic link"):
        replace(small, files={"link/empty/a.c": "", **small.files}).write(tmp_path / "out")
    assert os.listdir(tmp_path / "outside") == ["empty"]


@pytest.mark.parametrize("name", [".aesgen-lock", ".gitattributes", "aesgen.json", "aesgen.c"])
@pytest.mark.parametrize("to", ["mine", "absent"])
def test_nothing_is_written_through_a_link_to_a_file(tmp_path, small, name, to):
    out, outside = tmp_path / "out", tmp_path / "outside"
    for folder in (out, outside):
        folder.mkdir()
    (outside / "mine").write_text("mine")
    (out / name).symlink_to(outside / to)
    with suppress(AesgenError):
        small.write(out, force=True)
    assert contents(outside) == {"mine": "mine"}


def test_a_single_file_is_not_written_over_one_that_came_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "check_destination", lambda path, _: path.write_text("theirs"))
    with pytest.raises(AesgenError, match="File exists"):
        saving.save(tmp_path / "box.circuit", "ours", force=False)
    assert contents(tmp_path) == {"box.circuit": "theirs"}
