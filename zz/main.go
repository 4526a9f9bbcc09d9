package main
import ("fmt";"os";"image";"math";"path/filepath";"time"
"gocv.io/x/gocv"
"facegate/internal/opencv"
"facegate/recognize/network"
"facegate/internal/testkit/fixture")
func main(){
 files,_:=filepath.Glob("/work/shared/data/gt_db/s0[1-3]/*")
 var yo []string
 for _,s:=range []int{8,16,32}{for _,k:=range []string{"cls","obj","bbox","kps"}{yo=append(yo,fmt.Sprintf("%s_%d",k,s))}}
 for _,c:=range []struct{f string;w,h int;o []string}{{"models/MiniFASNetV2.onnx",80,80,nil},{"models/MiniFASNetV1SE.onnx",80,80,nil},{"models/face_detection_yunet_2023mar.onnx",320,256,yo},{"models/face_detection_yunet_2023mar.onnx",160,128,yo},{"models/face_detection_yunet_2023mar.onnx",64,64,yo}}{
  b,_:=os.ReadFile("/work/shared/"+c.f)
  t0:=time.Now()
  g,err:=network.ParseONNX(b,c.o...); if err!=nil{panic(err)}
  n,err:=g.Compile(); if err!=nil{panic(err)}
  load:=time.Since(t0)
  cv,err:=opencv.LoadNet(b,c.o...); if err!=nil{panic(err)}
  var worst float64; var a,d time.Duration; var out [][]float32
  for i,f:=range files{ m:=gocv.IMRead(f,1); gocv.Resize(m,&m,image.Pt(c.w,c.h),0,0,1); px:=m.ToBytes()
   s:=fixture.CPUTime(); want,_:=cv.Run(m); s1:=fixture.CPUTime(); out=n.Run(out,network.Picture(px,image.Pt(c.w,c.h))); if i>0{a+=s1-s; d+=fixture.CPUTime()-s1}
   for i:=range want{ if len(want[i])!=len(out[i]){panic("len")}; for j,v:=range want[i]{worst=math.Max(worst,math.Abs(float64(v-out[i][j])))}}}
  k:=time.Duration(len(files)-1)
  fmt.Println(c.f,c.w,"load",load,"worst",worst,"cv",a/k,"ours",d/k)
 }}
