export { JoinScreen as default } from "@/components/account/sign-in-screens";
