"""The range of robust accuracy reached on two networks that were not trained to be easy to verify."""

import argparse
from typing import Any

from benchmarks.campaigns import mnist, run_campaign
from benchmarks.reference import CIFAR_IMAGES, CIFAR_NORMALIZE, reference_data

NETWORKS = ("rsl18a", "cifar10-resnet2b")


def campaign(network: str, cases: str) -> dict[str, Any]:
    if network == "rsl18a":
        return mnist("rsl18a.onnx", cases) | {"threat": {"family": "linf", "epsilon": 0.1}}
    return {
        "system": {
            "model": str(reference_data() / "models/cifar10-resnet2b.onnx"),
            "stages": [CIFAR_NORMALIZE],
        },
        "data": {"inputs": str(reference_data() / CIFAR_IMAGES), "cases": cases},
        "threat": {"family": "linf", "epsilon": "2/255"},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=NETWORKS)
    parser.add_argument("--cases", default="0:100")
    parser.add_argument("--time-limit", type=float, default=20)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    for network in [arguments.only] if arguments.only else NETWORKS:
        document = campaign(network, arguments.cases) | {"search": {"time_limit": arguments.time_limit}}
        run = run_campaign(document, arguments.workers)
        states = run.count("state")
        floor = states.get("certified", 0)
        ceiling = len(run.cases) - states.get("broken", 0) - states.get("clean_failure", 0)
        print(f"{network}: {floor} to {ceiling} of {len(run.cases)} cases hold")
        print(f"  {run.seconds:.0f} s; largest worker {run.worker_megabytes:.0f} MB")
        print(f"  states: {states}")
        print(f"  settled by: {run.count('basis')}", flush=True)


if __name__ == "__main__":
    main()
