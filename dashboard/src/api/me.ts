import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Schema } from "./client";

export const Me = createContext(undefined as unknown as Schema["Me"]);

/** The signed-in token, and what it may do. A page leaves out the controls that would be refused. */
export function useMe() {
  const me = useContext(Me);
  const isAdmin = me.role === "admin";
  return { ...me, isAdmin, isAdminOfAll: isAdmin && !me.workspaces, canSend: me.role !== "viewer" };
}
