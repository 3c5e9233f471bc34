export { JoinScreen as default } from "@/components/account/door-screens";
