# Each entry is a card. Where `weights` is a plain file name, the file belongs in the models folder, and
# `source` says where to get it. Scores are the authors' own, from the page that offers the weights;
# a card has none where that page gives none, or leaves open which file they belong to.

iresnet18.glint360k: &arcface_torch
  architecture: iresnet18
  weights: iresnet18.glint360k.pth
  source: glint360k_cosface_r18_fp16_0.1/backbone.pth from the model zoo of https://github.com/deepinsight/insightface/tree/master/recognition/arcface_torch
  family: iresnet
  trained_on: Glint360K
  licence: non-commercial research only
  published_name: IResNet_R18_Glint360K
  published_scores: {LFW: 0.9977, CFP-FP: 0.9773, AgeDB-30: 0.9772}
iresnet50.glint360k:
  <<: *arcface_torch
  architecture: iresnet50
  weights: iresnet50.glint360k.pth
  source: glint360k_cosface_r50_fp16_0.1/backbone.pth from the model zoo of https://github.com/deepinsight/insightface/tree/master/recognition/arcface_torch
  published_name: IResNet_R50_Glint360K
  published_scores: {LFW: 0.9983, CFP-FP: 0.9920, AgeDB-30: 0.9838}
iresnet100.glint360k:
  <<: *arcface_torch
  architecture: iresnet100
  weights: iresnet100.glint360k.pth
  source: glint360k_cosface_r100_fp16_0.1/backbone.pth from the model zoo of https://github.com/deepinsight/insightface/tree/master/recognition/arcface_torch
  published_name: IResNet_R100_Glint360K
  published_scores: {LFW: 0.9982, CFP-FP: 0.9929, AgeDB-30: 0.9848}
iresnet18.ms1mv3:
  <<: *arcface_torch
  weights: iresnet18.ms1mv3.pth
  source: ms1mv3_arcface_r18_fp16/backbone.pth from the model zoo of https://github.com/deepinsight/insightface/tree/master/recognition/arcface_torch
  trained_on: MS1MV3
  published_name: IResNet_R18_MS1MV3
  published_scores: {LFW: 0.9977, CFP-FP: 0.9773, AgeDB-30: 0.9777}
iresnet50.ms1mv3:
  <<: *arcface_torch
  architecture: iresnet50
  weights: iresnet50.ms1mv3.pth
  source: ms1mv3_arcface_r50_fp16/backbone.pth from the model zoo of https://github.com/deepinsight/insightface/tree/master/recognition/arcface_torch
  trained_on: MS1MV3
  published_name: IResNet_R50_MS1MV3
  published_scores: {LFW: 0.9983, CFP-FP: 0.9896, AgeDB-30: 0.9835}
iresnet100.ms1mv2:
  weights: iresnet100.ms1mv2.onnx
  source: the ONNX file in the row "R100, MS1MV2" of https://github.com/deepinsight/insightface/tree/master/model_zoo
  # Not confirmed on the file. insightface's models from MXNet scale pixels inside the graph, and scaling
  # twice would explain this model's chance-level score in the shipped results.
  input: {mean: 0, std: 1}
  family: iresnet
  trained_on: MS1MV2
  licence: non-commercial research only
  published_name: IResNet_R100_MS1MV2

transface_s.glint360k: &transface
  architecture: transface_s
  weights: transface_s.glint360k.pt
  source: the Glint360K TransFace-S model from https://github.com/DanJun6737/TransFace
  family: transface
  trained_on: Glint360K
  licence: none stated
  published_name: TransFace_S_Glint360K
  published_scores: {IJB-C tar@1e-4: 0.9733}
transface_l.glint360k:
  <<: *transface
  architecture: transface_l
  weights: transface_l.glint360k.pt
  source: the Glint360K TransFace-L model from https://github.com/DanJun6737/TransFace
  published_name: TransFace_L_Glint360K
  published_scores: {IJB-C tar@1e-4: 0.9761}
transface_s.ms1mv2:
  <<: *transface
  weights: transface_s.ms1mv2.pt
  source: the MS1MV2 TransFace-S model from https://github.com/DanJun6737/TransFace
  trained_on: MS1MV2
  published_name: TransFace_S_MS1MV2
  published_scores: {IJB-C tar@1e-4: 0.9645}
transface_l.ms1mv2:
  <<: *transface
  architecture: transface_l
  weights: transface_l.ms1mv2.pt
  source: the MS1MV2 TransFace-L model from https://github.com/DanJun6737/TransFace
  trained_on: MS1MV2
  published_name: TransFace_L_MS1MV2
  published_scores: {IJB-C tar@1e-4: 0.9659}

swinface.ms1mv2:
  architecture: swinface
  weights: swinface.ms1mv2.pt
  source: checkpoint_step_79999_gpu_0.pt from the folder that https://github.com/lxq1000/SwinFace links to
  family: swinface
  trained_on: MS1MV2
  licence: MIT (the repository)
  published_name: SwinFace
  published_scores: {LFW: 0.9987, CFP-FP: 0.9860, AgeDB-30: 0.9815, CALFW: 0.9610, CPLFW: 0.9342}

edgeface_base.webface260m: &edgeface
  architecture: edgeface_base
  weights: hf:Idiap/EdgeFace-Base/edgeface_base.pt
  family: edgeface
  trained_on: WebFace260M
  licence: CC BY-NC-SA 4.0
  published_name: edgeface_base
  published_scores: {LFW: 0.9983, CALFW: 0.9607, CPLFW: 0.9375, CFP-FP: 0.9701, AgeDB-30: 0.9760}
edgeface_s_gamma_05.webface260m:
  <<: *edgeface
  architecture: edgeface_s_gamma_05
  weights: hf:Idiap/EdgeFace-S-GAMMA/edgeface_s_gamma_05.pt
  published_name: edgeface_s_gamma_05
  published_scores: {LFW: 0.9978, CALFW: 0.9555, CPLFW: 0.9248, CFP-FP: 0.9574, AgeDB-30: 0.9703}
edgeface_xs_gamma_06.webface260m:
  <<: *edgeface
  architecture: edgeface_xs_gamma_06
  weights: hf:Idiap/EdgeFace-XS-GAMMA/edgeface_xs_gamma_06.pt
  published_name: edgeface_xs_gamma_06
  published_scores: {LFW: 0.9973, CALFW: 0.9528, CPLFW: 0.9158, CFP-FP: 0.9471, AgeDB-30: 0.9608}
edgeface_xxs.webface260m:
  <<: *edgeface
  architecture: edgeface_xxs
  weights: hf:Idiap/EdgeFace-XXS/edgeface_xxs.pt
  published_name: edgeface_xxs
  published_scores: {LFW: 0.9957, CALFW: 0.9483, CPLFW: 0.9027, CFP-FP: 0.9363, AgeDB-30: 0.9492}

# FaceNet's scores were measured on looser crops than the ArcFace template's, which cost it 0.5 to 0.7 points.
facenet.vggface2: &facenet
  architecture: facenet
  weights: facenet.vggface2.pt
  source: https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/20180402-114759-vggface2.pt
  input: {std: 128}
  family: facenet
  trained_on: VGGFace2
  licence: MIT (the repository)
  published_name: InceptionResnetV1_VGG
  published_scores: {LFW: 0.9965}
facenet.casia_webface:
  <<: *facenet
  weights: facenet.casia_webface.pt
  source: https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/20180408-102900-casia-webface.pt
  trained_on: CASIA-WebFace
  published_name: InceptionResnetV1_CASIA
  published_scores: {LFW: 0.9905}

iresnet50.idiff_face: &boutros
  architecture: iresnet50
  weights: iresnet50.idiff_face.pth
  source: the IDiff-Face-ResNet50-CosFace backbone, on request, from https://github.com/fdbtrs/IDiff-Face
  family: boutros
  trained_on: IDiff-Face
  licence: CC BY-NC-SA 4.0
  published_name: IDiffFace_CF50
iresnet50.sface:
  <<: *boutros
  weights: iresnet50.sface.pth
  source: an SFace backbone.pth (the benchmark paper does not say which), on request, from https://github.com/fdbtrs/SFace-Privacy-friendly-and-Accurate-Face-Recognition-using-Synthetic-Data
  trained_on: SFace2
  published_name: SFace_IResNet50

iresnet50_se.hsface10k: &hsface
  architecture: iresnet50_se
  weights: hf:BooBooWu/Vec2Face/fr_weights/hsface10k.pth
  family: hsface
  trained_on: Vec2Face
  licence: MIT (the repository)
  published_name: hsface10k
  published_scores: {LFW: 0.9887, CFP-FP: 0.8897, CPLFW: 0.8547, AgeDB-30: 0.9312, CALFW: 0.9357}
iresnet50_se.hsface300k:
  <<: *hsface
  weights: hf:BooBooWu/Vec2Face/fr_weights/hsface300k.pth
  published_name: hsface300k
  published_scores: {LFW: 0.9930, CFP-FP: 0.9154, CPLFW: 0.8770, AgeDB-30: 0.9445, CALFW: 0.9458}

adaface_ir50.hyperface_50k: &idiap
  architecture: adaface_ir50
  weights: hf:Idiap/HyperFace-50k-StyleGAN/HyperFace_50k_StyleGAN.ckpt
  input: {color: bgr}
  family: hyperface
  trained_on: HyperFace
  licence: see its hub page
  published_name: hyperface_50k_stylegan
adaface_ir50.langevin_disco_30k: &langevin
  <<: *idiap
  weights: hf:Idiap/Langevin-DisCo-30k/Langevin-DisCo-30k.ckpt
  family: langevin
  trained_on: Langevin-DisCo
  published_name: langevin_disco_30k
adaface_ir50.langevin_dispersion_10k:
  <<: *langevin
  weights: hf:Idiap/Langevin-Dispersion-10k/Langevin-Dispersion-10k.ckpt
  published_name: langevin_dispersion_10k

# OpenCV's SFace, which is named after its loss and has nothing to do with the SFace dataset above.
sface:
  weights: hf:opencv/face_recognition_sface/face_recognition_sface_2021dec.onnx
  input: {mean: 0, std: 1}
  family: opencv-sface
  licence: Apache-2.0
  published_scores: {LFW: 0.9940}
auraface:
  weights: hf:fal/AuraFace-v1/glintr100.onnx
  # insightface has another model, under other terms, with the same file name.
  sha256: a7933ea5330113b01c9b60351d8f4c33003f145d8470ac5f0e52ee2effe25c60
  family: auraface
  licence: Apache-2.0
