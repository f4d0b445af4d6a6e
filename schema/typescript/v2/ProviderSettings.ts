// Generated from the server's Go types. Do not edit.

import type { GatewayAuth } from "./GatewayAuth.js";

/** ProviderSettings tells the built-in "openai" from every other provider. */
export type ProviderSettings =
  | {
      type: "openai";
    }
  /** `customGateway` describe a provider that is reached at a URL of its own. */
  | {
      type: "customGateway";
      auth: GatewayAuth;
    };
