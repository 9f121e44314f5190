# %% [markdown]
# # How long does each pass through the main loop take?
#
# Run it as `python plot_iterations.py CAPTURE PICTURE.png`, or set the two paths and run it cell by cell.
# It needs Polars and Matplotlib, and a capture with its code.

# %%
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import polars as pl

import sqtt2perfetto as sqtt

capture_path, picture_path = "golden/sample", "iterations.png"
if Path(sys.argv[0]).name == "plot_iterations.py" and sys.argv[1:]:
    capture_path, picture_path = sys.argv[1:]
capture = sqtt.open(capture_path)

# %% The main loop is the one in which the waves spend most cycles.
LOOP = ["capture", "code_object", "loop_address"]
iterations = pl.DataFrame(capture.table("iterations")).filter("complete")
if iterations.is_empty():
    sys.exit("no traced wave ran a loop, or the capture has no code")
main_loop = iterations.group_by(LOOP).agg(cycles=pl.sum("duration")).top_k(1, by="cycles")
passes = iterations.join(main_loop, on=LOOP)

# %% Slow first passes point to cold caches, and a wide band to waves that get in each other's way.
by_number = (
    passes.group_by("iteration")
    .agg(least=pl.min("duration"), median=pl.median("duration"), most=pl.max("duration"))
    .sort("iteration")
)
print(by_number)

# %%
figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
axes.fill_between(by_number["iteration"], by_number["least"], by_number["most"], alpha=0.25, label="all traced waves")
axes.plot(by_number["iteration"], by_number["median"], marker=".", label="median")
axes.set(title=f"The loop at {main_loop['loop_address'].item():#x}", xlabel="pass", ylabel="cycles", ylim=(0, None))
axes.locator_params(axis="x", integer=True)
axes.legend()
figure.savefig(picture_path)
