"""peers NAME ARGUMENT...: short versions of what people use instead of ncd."""

import sys

import classifying
import comparing
import labelling
import specialists

peers = vars(classifying) | vars(comparing) | vars(labelling) | vars(specialists)
bytes(16 << 20)  # glibc then keeps freed memory, as ncd makes it do: see parallel/heap.py
sys.stdout.writelines(f"{line}\n" for line in peers[sys.argv[1]](*sys.argv[2:]))
