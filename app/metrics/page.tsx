export { MetricsScreen as default } from "@/components/metrics/metrics-screen";
