/** What `airlock dev` serves beside this app (devkit/webapp.py). */
import { t } from "./i18n";
import { Failure } from "./problems";

export interface User {
  id: string;
  name: string;
  spaces: string[];
  roles: string[];
  moderates: string[];
}

export interface DevConfig {
  api_url: string;
  emulated: boolean;
  converter_url: string | null;
  users: [User, ...User[]];
}

async function call(url: string, method = "GET"): Promise<Response> {
  const response = await fetch(url, { method }).catch(() => undefined);
  if (!response?.ok) throw new Failure(() => t("dev.noStack"));
  return response;
}

export const loadConfig = async (): Promise<DevConfig> => (await call("dev/config")).json();

export const mintToken = async (user: User): Promise<string> =>
  (await (await call(`dev/users/${user.id}/token`, "POST")).json()).token;

export const sampleDocument = async (converterUrl: string): Promise<string> =>
  (await call(`${converterUrl}/sample.md`)).text();

export async function sampleFile(path: string, name: string): Promise<File> {
  const blob = await (await call(`dev/${path}`)).blob();
  return new File([blob], name, { type: blob.type });
}
