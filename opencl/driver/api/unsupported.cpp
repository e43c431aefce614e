// A loader calls whatever the table holds, so each missing feature still has its entry points. They
// give the code that the specification has for a device without that feature.
#include "entry.hpp"

#include <driver/context.hpp>

#include <tuple>

namespace bkma::opencl {
namespace {

template <cl_int Code, class Result, class... Arguments>
void refuse_one(Result (*&slot)(Arguments...)) {
  slot = []([[maybe_unused]] Arguments... arguments) -> Result {
    if constexpr (std::is_same_v<Result, cl_int>) {
      return Code;
    } else {
      constexpr std::size_t last = sizeof...(Arguments) - 1;
      if constexpr (std::is_same_v<std::tuple_element_t<last, std::tuple<Arguments...>>, cl_int*>) {
        if (cl_int* status = std::get<last>(std::tuple(arguments...))) *status = Code;
      }
      return Result();
    }
  };
}

template <cl_int Code, class... Slots>
void refuse(Slots&... slots) {
  (refuse_one<Code>(slots), ...);
}

void list_image_formats(cl_context given, cl_mem_flags, cl_mem_object_type, cl_uint room,
                        cl_image_format* formats, cl_uint* count) {
  context::from(given);
  require(formats == nullptr || room > 0, CL_INVALID_VALUE);
  if (count != nullptr) *count = 0;
}

}  // namespace

void add_unsupported_calls(cl_icd_dispatch& t) {
  // Images and samplers.
  t.clGetSupportedImageFormats = entry<list_image_formats>;
  refuse<CL_INVALID_OPERATION>(t.clCreateImage, t.clCreateImage2D, t.clCreateImage3D,
                               t.clCreateSampler, t.clEnqueueReadImage, t.clEnqueueWriteImage,
                               t.clEnqueueCopyImage, t.clEnqueueCopyImageToBuffer,
                               t.clEnqueueCopyBufferToImage, t.clEnqueueMapImage,
                               t.clEnqueueFillImage);
  refuse<CL_INVALID_MEM_OBJECT>(t.clGetImageInfo, t.clGetPipeInfo);
  refuse<CL_INVALID_SAMPLER>(t.clRetainSampler, t.clReleaseSampler, t.clGetSamplerInfo);

  // Sub-devices, and built-in and native kernels.
  refuse<CL_INVALID_VALUE>(t.clCreateSubDevices, t.clCreateSubDevicesEXT,
                           t.clCreateProgramWithBuiltInKernels);
  refuse<CL_INVALID_DEVICE>(t.clRetainDeviceEXT, t.clReleaseDeviceEXT);
  refuse<CL_INVALID_OPERATION>(t.clEnqueueNativeKernel, t.clSetCommandQueueProperty);

  // Sharing with OpenGL and EGL, from which no context is made.
  refuse<CL_INVALID_CONTEXT>(t.clCreateFromGLBuffer, t.clCreateFromGLTexture,
                             t.clCreateFromGLTexture2D, t.clCreateFromGLTexture3D,
                             t.clCreateFromGLRenderbuffer, t.clEnqueueAcquireGLObjects,
                             t.clEnqueueReleaseGLObjects, t.clCreateEventFromGLsyncKHR);
  refuse<CL_INVALID_GL_OBJECT>(t.clGetGLObjectInfo, t.clGetGLTextureInfo);
  refuse<CL_INVALID_OPERATION>(t.clGetGLContextInfoKHR, t.clCreateFromEGLImageKHR,
                               t.clEnqueueAcquireEGLObjectsKHR, t.clEnqueueReleaseEGLObjectsKHR,
                               t.clCreateEventFromEGLSyncKHR);

  // OpenCL 2.0 and later.
  refuse<CL_INVALID_OPERATION>(
      t.clCreatePipe, t.clSVMAlloc, t.clSVMFree, t.clEnqueueSVMFree, t.clEnqueueSVMMemcpy,
      t.clEnqueueSVMMemFill, t.clEnqueueSVMMap, t.clEnqueueSVMUnmap, t.clEnqueueSVMMigrateMem,
      t.clCreateSamplerWithProperties, t.clSetKernelArgSVMPointer, t.clSetKernelExecInfo,
      t.clGetKernelSubGroupInfoKHR, t.clGetKernelSubGroupInfo, t.clCloneKernel,
      t.clCreateProgramWithIL, t.clGetDeviceAndHostTimer, t.clGetHostTimer,
      t.clSetDefaultDeviceCommandQueue, t.clSetProgramReleaseCallback,
      t.clSetProgramSpecializationConstant, t.clCreateBufferWithProperties,
      t.clCreateImageWithProperties, t.clSetContextDestructorCallback);
}

}  // namespace bkma::opencl
