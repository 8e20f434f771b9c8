"""Trains the demo's small network, and writes it beside this file with 1,000 digits that it has never seen."""

from pathlib import Path

MODEL, DATA = (Path(__file__).with_name(name) for name in ("digits.onnx", "digits.npz"))

if __name__ == "__main__":
    if not (MODEL.exists() and DATA.exists()):
        from evalsite.demo.digits import write_model_and_data  # it imports torch, which is slow

        write_model_and_data(MODEL, DATA)
    print(f"The model is {MODEL}\nThe digits are in {DATA}")
