# The whole sweep of "A Comparative Study on Synthetic Facial Data Generation Techniques for Face Recognition":
# the twelve sets that it trained on, and its eight benchmarks. The defaults are its recipe.
#   facegauge train examples/training.yaml --out out/training
# Put the datasets in examples/data/, or change the paths. The paper aligned every face by five landmarks. A set
# that is not aligned to 112 x 112 as you have it needs `align: detect`; training says so before it starts.
title: Synthetic faces as training data
convention: insightface
seeds: [0]  # As in the paper. Three show how much of a gap is chance.
datasets:
  - {name: WebFace4M, kind: real, path: data/WebFace4M}
  - {name: CASIA-WebFace, kind: real, path: data/faces_webface_112x112/train.rec}
  # For Arc2Face and Vec2Face, the paper took versions of about the other sets' size.
  - {name: Arc2Face, kind: synthetic, path: data/Arc2Face, align: detect}
  - {name: Vec2Face, kind: synthetic, path: data/Vec2Face.lmdb}
  - {name: DCFace, kind: synthetic, path: data/DCFace.zip}  # The larger version.
  - {name: DisCo, kind: synthetic, path: data/Langevin-DisCo.tar.gz}  # The one with the most identities.
  - {name: IDiff-Face, kind: synthetic, path: data/IDiff-Face.zip}  # Uniform.
  - {name: DigiFace, kind: synthetic, path: data/DigiFace, align: detect}
  - {name: GANDiffFace, kind: synthetic, path: data/GANDiffFace, align: detect}
  - {name: IDnet, kind: synthetic, path: data/IDnet}
  - {name: SFace, kind: synthetic, path: data/SFace}
  - {name: SynFace, kind: synthetic, path: data/SynFace.tar.gz}
benchmarks:
  - {name: LFW, kind: real, path: data/lfw.bin}
  - {name: CPLFW, kind: real, path: data/cplfw.bin}
  - {name: CFP-FP, kind: real, path: data/cfp_fp.bin}
  - {name: CALFW, kind: real, path: data/calfw.bin}
  - {name: AgeDB-30, kind: real, path: data/agedb_30.bin}
  - {name: IJB-B, kind: real, path: data/IJBB}
  - {name: IJB-C, kind: real, path: data/IJBC}
  - {name: TinyFace, kind: real, path: data/tinyface}
