from functools import cache

import pytest

import aesgen


@pytest.fixture(autouse=True)
def models_stay_in_the_checkout(request, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(request.config.cache.mkdir("cores")))


@pytest.fixture(scope="session")
def circuit(tmp_path_factory):
    @cache
    def folder(name="boyar-peralta", target="rv32i"):
        path = tmp_path_factory.mktemp("circuit")
        aesgen.compile(name, target=target).write(path)
        return path

    return folder
