export { NewTaskScreen as default } from "@/components/new-task/new-task-screen";
