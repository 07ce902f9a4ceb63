"""The child of NativeMachine: loads a library and calls what it is told to.

It runs as a script and imports nothing of aesgen, so that it starts at once.
"""

import ctypes
import mmap
import os
import pickle
import resource
import signal
import sys
from ctypes import CFUNCTYPE, c_int, c_size_t, c_void_p


def serve(library_path: str, memory_path: str) -> None:
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the library prints must not pass for a reply
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def send(*reply: object) -> None:
        pickle.dump(reply, replies)
        replies.flush()

    def draw(state: int, out: int, length: int) -> int:
        send("random", state, length)
        result, content = pickle.load(requests)
        ctypes.memmove(out, content, len(content))
        return int(result)

    try:
        library = ctypes.CDLL(library_path)
    except OSError as error:
        return send("error", str(error))
    with open(memory_path, "r+b") as file:
        memory = ctypes.c_char.from_buffer(mmap.mmap(file.fileno(), 0))
    callback = CFUNCTYPE(c_int, c_size_t, c_size_t, c_size_t)(draw)
    send("ready", ctypes.addressof(memory), ctypes.cast(callback, c_void_p).value)

    while requests.peek(1):
        match pickle.load(requests):
            case ("constant", name):
                send("result", ctypes.c_uint32.in_dll(library, name).value)
            case ("address", name):
                send("result", ctypes.cast(getattr(library, name, 0), c_void_p).value)
            case ("call", address, words, seconds):
                signal.setitimer(signal.ITIMER_VIRTUAL, seconds)  # its signal ends the process
                send("result", CFUNCTYPE(c_int, *[c_size_t] * len(words))(address)(*words))
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)


if __name__ == "__main__":
    serve(*sys.argv[1:])
