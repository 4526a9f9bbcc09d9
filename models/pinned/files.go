package pinned

import _ "embed"

// File is one pinned network.
type File struct {
	Name string
	// Role is what the network does for a door.
	Role string
	// Origins are the addresses of folders that hold the file, its makers' first.
	Origins []string
	SHA256  string
	Size    int64
	// Notice is a licence notice that must go with every copy. A download writes it beside the file.
	Notice string
}

// onGitHub gives the addresses of a folder that does not use Git LFS: GitHub's, and that of jsDelivr's copy.
func onGitHub(repository, commit, folder string) []string {
	return []string{
		"https://github.com/" + repository + "/raw/" + commit + "/" + folder,
		"https://cdn.jsdelivr.net/gh/" + repository + "@" + commit + "/" + folder,
	}
}

var antiSpoofing = onGitHub("yakhyo/face-anti-spoofing", "c175efef505bc275f7835cc9aa2aecab305ac184", "weights")

//go:embed human_face_feat_mbf_s8_v1.LICENSE
var mbfNotice string

// YuNet and MBF are under the MIT licence, and the two MiniFASNets under Apache-2.0.
var (
	YuNet = File{
		Name: "face_detection_yunet_2023mar.onnx", Role: "face detector", Size: 232589,
		SHA256: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
		Origins: []string{
			"https://github.com/opencv/opencv_zoo/raw/966be4cb6eefc2a4f586ed0581bf4bbaa2533070" +
				"/models/face_detection_yunet",
			"https://huggingface.co/opencv/face_detection_yunet/resolve/3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
		},
	}
	MiniFASNetV2 = File{
		Name: "MiniFASNetV2.onnx", Role: "liveness check", Size: 1743561,
		SHA256:  "4eed38f0bde33c9b805942a5f25e42ce1161e2bda545254be622be957727794e",
		Origins: antiSpoofing,
	}
	MiniFASNetV1SE = File{
		Name: "MiniFASNetV1SE.onnx", Role: "liveness check", Size: 1742315,
		SHA256:  "d819a69bac6b9ade2a0f4d9b60b618e1260f7bf3ba1fddff6c5d82131cb1083f",
		Origins: antiSpoofing,
	}
	MBF = File{
		Name: "human_face_feat_mbf_s8_v1.espdl", Role: "verifier", Size: 3522832, Notice: mbfNotice,
		SHA256: "0cd2629f7111b821f419531d0d3ff33d81018391fa57039acd1022a4531cfd48",
		Origins: onGitHub("espressif/esp-dl", "12c0616de145b704e1149c474b9a1e852e631d67",
			"models/human_face_recognition/models/p4"),
	}
)

// All lists every pinned file.
var All = []File{YuNet, MiniFASNetV2, MiniFASNetV1SE, MBF}
