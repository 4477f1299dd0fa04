"""Threads that contend for the interpreter, under a timer, and a pool of processes."""
import hashlib
import multiprocessing
import signal
from concurrent.futures import ThreadPoolExecutor


def work(seed):
    text = " ".join(str(number * seed) for number in range(100000))
    return hashlib.sha256(text.encode()).hexdigest()


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    with ThreadPoolExecutor(4) as threads:
        print(list(threads.map(work, range(8))))
    signal.setitimer(signal.ITIMER_REAL, 0)
    with multiprocessing.Pool(2) as processes:
        print(processes.map(work, range(4)))
