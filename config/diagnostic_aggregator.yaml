# Groups every robot's explainer under Explanations. Merge it into your aggregator's parameters.
/**:
  ros__parameters:
    explanations:
      type: diagnostic_aggregator/GenericAnalyzer
      path: Explanations
      contains: ["shap_explainer: "]
      timeout: 5.0
