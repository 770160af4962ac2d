# A trial on one CPU core: a small network learns from the people of LFW's first seven folds, and is tested on the
# other three, which share no identity with them. It shows that training works, and is no LFW result.
#   facegauge train examples/training_cpu.yaml --out out/trial
# Put LFW, aligned to 112 x 112, and its pairs.txt in examples/data/, or change the paths.
title: A small network on real faces
backbone: small
embedding_size: 128
scale: 16
learning_rate: 0.1
batch_size: 64
epochs: 10
augment: [flip]
min_images_per_identity: 2
datasets:
  - {name: LFW-train, kind: real, path: data/lfw_112.zip, pairs: data/lfw_pairs.txt, folds: [1, 2, 3, 4, 5, 6, 7]}
benchmarks:
  - {name: LFW-unseen, kind: real, path: data/lfw_112.zip, pairs: data/lfw_pairs.txt, folds: [8, 9, 10]}
