"""Linear systems and decompositions.

| Module | Job |
|---|---|
| stacks.py | Solves any stack of matrices: it chooses among NumPy, our kernels and cuSOLVER. |
| tall.py | Reduces a matrix of many rows by parts, so that it streams and shards. |
| on_gpu.py | Solves a stack that is on one GPU. |
| cusolver.py | Calls one routine of cuSOLVER or cuBLAS. |
"""
