"""rank.py OWN PEER: stands for a rank on NCCL's Socket transport, and streams to its peer at a steady pace."""
import os
import socket
import sys
import threading
import time

PORT, STREAMS, CHUNK = 40000, 8, bytes(32768)
own, peer = sys.argv[1:]


def say(text):
    print(f"{socket.gethostname()}:{os.getpid()}:{os.getpid()} [0] NCCL INFO {text}", flush=True)


def send(connection):
    while True:
        connection.sendall(CHUNK)
        time.sleep(0.01)


def drain(connection):
    while connection.recv(1 << 20):
        pass


def connect():
    while True:
        try:
            return socket.create_connection((peer, PORT))
        except OSError:
            time.sleep(0.1)


listener = socket.create_server((own, PORT))
for _ in range(STREAMS):
    threading.Thread(target=send, args=[connect()]).start()
for _ in range(STREAMS):
    threading.Thread(target=drain, args=[listener.accept()[0]]).start()
comm = f"ncclCommInitRank comm 0x5600 rank {os.environ['RANK']} nranks 2 cudaDev 0 nvmlDev 0 busId 3000 commId 0x77aa"
say("Using network Socket")
say(comm + " - Init START")
say(comm + " - Init COMPLETE")
