package opencv

import (
	"os"
	"path/filepath"
	"testing"

	"gocv.io/x/gocv"

	"facegate/internal/testkit/fixture"
)

func TestDamagedFilesAreErrors(t *testing.T) {
	for _, data := range []string{"", "not a model", "<opencv_storage><cascade>"} {
		if _, err := LoadNet([]byte(data)); err == nil {
			t.Errorf("loaded %q as a network", data)
		}
		if _, err := Decode([]byte(data), gocv.IMReadColor); err == nil {
			t.Errorf("decoded %q", data)
		}
		path := filepath.Join(t.TempDir(), "cascade.xml")
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadCascade(path); err == nil {
			t.Errorf("loaded %q as a cascade", data)
		}
	}
}

func TestANetSurvivesAWrongInput(t *testing.T) {
	model, err := os.ReadFile(fixture.Root(t, "models", "builtin", "descriptor.onnx"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := LoadNet(model[:len(model)/2]); err == nil {
		t.Error("loaded half a network")
	}
	net, err := LoadNet(model)
	if err != nil {
		t.Fatal(err)
	}
	defer net.Close()
	wrong, right := gocv.Zeros(8, 8, gocv.MatTypeCV8UC3), gocv.Zeros(64, 64, gocv.MatTypeCV8U)
	defer Free(&wrong, &right)
	if _, err := net.Run(wrong); err == nil {
		t.Error("ran on a picture of the wrong shape")
	}
	if outputs, err := net.Run(right); err != nil || len(outputs) != 1 || len(outputs[0]) != 192 {
		t.Errorf("got %v, %v; want 192 values", outputs, err)
	}
}
