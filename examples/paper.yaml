# The whole study of "Benchmarking Face Recognition without Real Faces": 24 models on 19 datasets.
#   facegauge run examples/paper.yaml --models MODELS --out out/paper
# `facegauge models list` shows which weights you must get by hand. Put the datasets in examples/data/, or
# change the paths. The synthetic sets' pairs are sampled here. To use the paper's own pairs, give each set
# `pairs:` with its list from the paper's replication package.
title: Benchmarking face recognition without real faces
convention: borsukiewicz
models:
  - iresnet18.glint360k
  - iresnet50.glint360k
  - iresnet100.glint360k
  - iresnet18.ms1mv3
  - iresnet50.ms1mv3
  - iresnet100.ms1mv2
  - transface_s.glint360k
  - transface_l.glint360k
  - transface_s.ms1mv2
  - transface_l.ms1mv2
  - swinface.ms1mv2
  - edgeface_base.webface260m
  - edgeface_s_gamma_05.webface260m
  - edgeface_xs_gamma_06.webface260m
  - edgeface_xxs.webface260m
  - facenet.vggface2
  - facenet.casia_webface
  - iresnet50.idiff_face
  - iresnet50.sface
  - iresnet50_se.hsface10k
  - iresnet50_se.hsface300k
  - adaface_ir50.hyperface_50k
  - adaface_ir50.langevin_disco_30k
  - adaface_ir50.langevin_dispersion_10k
datasets:
  - {name: LFW, kind: real, path: data/lfw.bin}
  - {name: CALFW, kind: real, path: data/calfw.bin}
  - {name: CPLFW, kind: real, path: data/cplfw.bin}
  - {name: CFP-FP, kind: real, path: data/cfp_fp.bin}
  - {name: AgeDB-30, kind: real, path: data/agedb_30.bin}
  - {name: IJB-B, kind: real, path: data/IJBB}
  - {name: IJB-C, kind: real, path: data/IJBC}
  - {name: CemiFace, kind: synthetic, path: data/CemiFace.zip}
  # The paper seems to have resized these unaligned portraits. `align: detect` measures them properly.
  - {name: ControlFace10k, kind: synthetic, path: hf:HuMInGameLab/ControlFace10K, align: resize}
  - {name: DCFace, kind: synthetic, path: data/DCFace.zip}
  - {name: Digi2Real, kind: synthetic, path: data/Digi2Real.tar.gz}
  - {name: HyperFace, kind: synthetic, path: data/HyperFace.tar.gz}
  - {name: IDiff-Face, kind: synthetic, path: data/IDiff-Face.zip}
  - {name: Langevin-DisCo, kind: synthetic, path: data/Langevin-DisCo.tar.gz}
  - {name: MorphFace, kind: synthetic, path: data/MorphFace.tar.gz}
  - {name: SFace2, kind: synthetic, path: data/SFace2.zip}
  - {name: SynFace, kind: synthetic, path: data/SynFace.tar.gz}
  - {name: SynMulti-PIE, kind: synthetic, path: data/SynMulti-PIE.tar.gz}
  - {name: Vec2Face, kind: synthetic, path: data/hsface10k.lmdb}
fid: {model: iresnet18.ms1mv3}
