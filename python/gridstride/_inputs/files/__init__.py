"""Reads the chunks of HDF5 and Zarr arrays on all cores.

The libraries decode one chunk at a time, or nearly so. Here the caller's thread only finds each
chunk, and other threads decode it into its place. Whatever is not understood is the library's to
read.

| Module | Job |
|---|---|
| series.py | `open_array`: one variable of many files, as one store |
| readers.py | Chooses how an array is read |
| hdf5.py, zarr.py | Find the chunks of a box, and say how they are encoded |
| chunks.py | Cuts a box into chunks, and decodes one into its place |
| codecs.py | Undoes one compression, shuffle or checksum |
| conventions.py | Turns stored numbers into values, by the CF attributes |
"""
