import { megabytes, MOST } from "@/server/core/base/size-limits";
import type { Upload } from "./use-message";

/** Anthropic refuses an image with a longer side. */
const MOST_PIXELS = 8000;
/** No provider looks at more than this, and a JPEG of this size is within the limit on bytes. */
const SCALED_PIXELS = 2000;
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

function base64Of(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,?/, ""));
    reader.onerror = () => reject(new Error("can't be read: attach a file, and not a folder."));
    reader.readAsDataURL(blob);
  });
}

function scaledJpeg(image: ImageBitmap): Promise<Blob> {
  const scale = Math.min(1, SCALED_PIXELS / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(Math.ceil(image.width * scale), Math.ceil(image.height * scale));
  const context = canvas.getContext("2d");
  if (!context) throw new Error("can't be scaled down in this browser: crop it, or save it as a JPEG.");
  // What is transparent would otherwise turn black.
  Object.assign(context, { fillStyle: "white", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}

/** An image that no provider would take as it is becomes a JPEG. Any other file is for the server to judge. */
export async function readUpload(file: File): Promise<Upload> {
  const { name, type, size } = file;
  const isPicture = type.startsWith("image/") && type !== "image/svg+xml";
  const image = isPicture ? await createImageBitmap(file).catch(() => null) : null;
  if (!image) {
    if (size > MOST.imageBytes) throw new Error(`has ${megabytes(size)}: attach the part that matters.`);
    return { name, base64: await base64Of(file) };
  }
  if (IMAGE_TYPES.includes(type) && size <= MOST.imageBytes && Math.max(image.width, image.height) <= MOST_PIXELS)
    return { name, base64: await base64Of(file), imageType: type };
  const jpeg = await scaledJpeg(image);
  return { name: name.replace(/(\.\w+)?$/, ".jpg"), base64: await base64Of(jpeg), imageType: jpeg.type };
}

/** Every pasted picture is called "image.png", and a person needs to tell the agent which one they mean. */
export function withUpload(files: readonly Upload[], upload: Upload): Upload[] {
  let { name } = upload;
  for (let number = 2; files.some((file) => file.name === name); number++)
    name = upload.name.replace(/(\.\w+)?$/, `-${number}$1`);
  return [...files, { ...upload, name }];
}
