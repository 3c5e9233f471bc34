"use client";

export { ErrorScreen as default } from "@/components/shell/fault-screens";
