export function postgresSchema(): string;
