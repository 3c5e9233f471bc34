export const NO_PREVIEW_COMMAND =
  'No web application was found in this project. Give the command that starts it as "preview", in the project\'s Settings or in holdpoint.json.';
