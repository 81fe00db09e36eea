import Uppy, { type Meta } from "@uppy/core";
import { Airlock, type Upload } from "airlock-client";
import AirlockUploader from "airlock-client/uppy";

const client = new Airlock({ url: "", token: "" });

new Uppy().use(AirlockUploader, { client, upload: (file) => ({ metadata: { source: file.source } }) });
new Uppy<Meta, Upload>().use(AirlockUploader, { client, locale: { strings: { airlockChecking: "Scanning" } } });
// @ts-expect-error The options' types must arrive with the package, and not as `any`.
new Uppy().use(AirlockUploader, { client, upload: { visibility: "friends" } });
