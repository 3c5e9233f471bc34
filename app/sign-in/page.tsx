export { SignInScreen as default } from "@/components/account/door-screens";
