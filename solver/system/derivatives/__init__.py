"""The longer torch functions behind the stages. Those that import torch are loaded only when a search asks."""
