"""For torchrun: the command line, except that each process also saves the weights that it ends with."""

import os
import sys

import torch

from facegauge.cli.main import main
from facegauge.training.run import Run

train = Run.train


def train_and_save(run):
    train(run)
    torch.save(run.learner.state(), f"{sys.argv[-1]}-{os.environ['RANK']}.pt")


Run.train = train_and_save
main()
